import os

# These are read at import, so they are set before anything imports Numba or pygame.
os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ["GOMP_SPINCOUNT"] = "1000"  # As the command does, since tests run side by side.
