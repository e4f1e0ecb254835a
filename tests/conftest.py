import os

# Both are read at import, so they are set before anything imports Numba or pygame.
os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["SDL_VIDEODRIVER"] = "dummy"
