"""The LSTM that predicts a free arm's effort."""

from torch import Tensor, nn

WIDTHS = {"paper": 128, "small": 48}


class Next(nn.Module):
    """Maps standardised windows, (batch, frames, features), to the effort at their last frame."""

    def __init__(self, features: int, joints: int, width: int) -> None:
        super().__init__()
        self.memory = nn.LSTM(features, width, num_layers=2, batch_first=True, dropout=0.1)
        self.head = nn.Sequential(
            nn.Linear(width, 2 * width), nn.ReLU(), nn.Dropout(0.1), nn.Linear(2 * width, joints)
        )

    def forward(self, window: Tensor) -> Tensor:
        return self.last_frames(window, 1)[:, 0]

    def last_frames(self, window: Tensor, count: int) -> Tensor:
        """Return the effort at each of the last `count` frames."""
        return self.head(self.memory(window)[0][:, -count:])
