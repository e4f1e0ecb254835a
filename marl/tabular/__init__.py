"""The classic methods, on tables and linear features. None of them needs torch."""
