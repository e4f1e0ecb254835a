"""One painter per game, and the toolkit that they draw with. Imported only to draw."""

import os

# Standard output belongs to results, so pygame must not greet there when it is imported.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
