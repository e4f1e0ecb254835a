"""Players at work in other libraries' loops."""
