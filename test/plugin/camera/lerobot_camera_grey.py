"""A camera that sees grey, because LeRobot's policies insist on a picture."""

from dataclasses import dataclass

import numpy as np
from lerobot.cameras import Camera, CameraConfig


@CameraConfig.register_subclass("grey")
@dataclass
class GreyConfig(CameraConfig):
    pass


class Grey(Camera):
    is_connected = False
    find_cameras = staticmethod(list)

    def connect(self, warmup=True):
        self.is_connected = True

    def disconnect(self):
        self.is_connected = False

    def read(self, *_):
        return np.full((self.height, self.width, 3), 128, np.uint8)

    async_read = read_latest = read
