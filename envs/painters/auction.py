"""A sealed-bid auction: each bidder's value and bid, as bars on one scale."""

from envs.arrays import Array
from envs.games.auction import PRICE, SOLD, VALUES, WINNER
from envs.painters import palette
from envs.painters.canvas import Box, Canvas
from envs.painters.captions import caption
from envs.painters.painter import Painter

CHART = Box(0.04, 0.17, 1.12, 0.59)


class AuctionPainter(Painter):
    """The sale opens every bid, but a value stays its bidder's own."""

    aspect = 1.2
    help = "Click a button to bid. If you win, you gain your value less the price."

    def paint(self, canvas: Canvas, state: Array, view: int | None) -> None:
        names, options, sold = self.spec.agent_names, self.spec.options, bool(state[SOLD])
        values, bids = state[VALUES:].reshape(2, -1).tolist()
        winner, price = int(state[WINNER]), int(state[PRICE])
        canvas.rect(Box(0, 0, self.aspect, 0.89), palette.BOARD, radius=0.03)
        paid = "its own bid" if options["price"] == "first" else "the second-highest bid"
        canvas.text(f"The highest bidder pays {paid}", (0.6, 0.055), 0.036, palette.MUTED)
        if sold:
            y = CHART.bottom - CHART.height * price / options["max_value"]
            canvas.line((CHART.x, y), (CHART.right, y), palette.TEXT, 0.003, alpha=0.45)
        for bidder, column in enumerate(CHART.grid(len(names), 1)):
            colour, x = self.colours[bidder], column.centre[0]
            width = min(0.15, column.width * 0.44)
            value = values[bidder] if view in (None, bidder) else None
            self._bar(
                canvas,
                x - width / 2,
                width,
                "value",
                value,
                palette.mix(palette.BOARD, colour, 0.4),
            )
            self._bar(canvas, x + width / 2, width, "bid", bids[bidder] if sold else None, colour)
            size = min(0.04, column.width * 0.22)
            canvas.text(names[bidder], (x, 0.845), size, colour, room=column.width * 0.88)
        if not sold:
            caption(canvas, "Everyone bids in secret")
            return
        text = f"{names[winner]} {'wins the draw' if bids.count(max(bids)) > 1 else 'wins'}"
        worth = f" for a value of {values[winner]}" if view in (None, winner) else ""
        caption(canvas, f"{text}, and pays {price}{worth}", self.colours[winner])

    def _bar(
        self,
        canvas: Canvas,
        x: float,
        width: float,
        label: str,
        amount: int | None,
        colour: palette.Colour,
    ) -> None:
        share = (amount or 0) / self.spec.options["max_value"]
        height = max(CHART.height * share, 0.004)
        bar = Box(x - width * 0.45, CHART.bottom - height, width * 0.9, height)
        canvas.rect(bar, palette.LINE if amount is None else colour, radius=0.008)
        text, ink = ("?", palette.MUTED) if amount is None else (str(amount), palette.TEXT)
        canvas.text(text, (x, bar.y - 0.032), min(0.05, width * 0.55), ink)
        canvas.text(label, (x, CHART.bottom + 0.028), min(0.03, width * 0.38), palette.MUTED)
