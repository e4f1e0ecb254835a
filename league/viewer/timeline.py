"""Moving back and forth through a match, whose recent past is kept."""

from collections import deque

from league.viewer.match import Match, Moment
from league.viewer.stage import Stage

MAX_MOMENTS, MAX_BYTES = 5000, 1 << 28
MAX_STEPS_PLAYED_OUT, MAX_STEPS_UNNOTICED = 5000, 100


class Timeline:
    """Going back only reviews: what has been played stays played."""

    def __init__(self, match: Match, stage: Stage, view: int | None) -> None:
        self.match, self._stage, self._view = match, stage, view
        kept = max(min(MAX_MOMENTS, MAX_BYTES // max(match.now.nbytes, 1)), 2)
        self._moments = deque([match.now], kept)
        self._behind = 0

    @property
    def now(self) -> Moment:
        return self._moments[-1 - self._behind]

    @property
    def live(self) -> bool:
        return self._behind == 0

    @property
    def ended(self) -> bool:
        return self.live and self.match.over

    @property
    def waiting_for(self) -> int | None:
        return self.match.waiting_for if self.live else None

    @property
    def view(self) -> int | None:
        """A human has the view of its own seat, whatever is asked."""
        humans = self.match.humans
        if not humans:
            return self._view
        return next((agent for agent in humans if agent in self.now.legal), humans[0])

    def next_view(self) -> None:
        views = [None, *range(len(self.match.spec.agents)), None]
        self._view = views[views.index(self._view) + 1]

    def forward(self, human_action: int | None = None) -> None:
        """Go to the next moment that the view can tell from this one, if there can be one yet."""
        if self.ended or (self.waiting_for is not None and human_action is None):
            return
        for _ in range(MAX_STEPS_UNNOTICED):
            before = self.now
            self._step(human_action)
            if not self._stage.unnoticed(before, self.now, self.view):
                return

    def back(self) -> None:
        while self._behind + 1 < len(self._moments):
            later = self.now
            self._behind += 1
            if not self._stage.unnoticed(self.now, later, self.view):
                return

    def next_episode(self, play_out: bool) -> None:
        """Playing this one out, unseen, leaves the later ones as the seed would have them."""
        episode, match = self.now.episode, self.match
        while not self.live and self.now.episode == episode:
            self._step()
        if self.now.episode != episode:
            return
        for _ in range(MAX_STEPS_PLAYED_OUT * play_out):
            if self.now.done:
                break
            self._step()
        if not match.last_episode:
            self._moments.append(match.next_episode())

    def _step(self, human_action: int | None = None) -> None:
        if self.live:
            self._moments.append(self.match.advance(human_action))
        else:
            self._behind -= 1
