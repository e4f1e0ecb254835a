"""How learning can fail."""


class DivergedError(ArithmeticError):
    """Learning produced NaN or infinity."""
