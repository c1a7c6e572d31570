"""Carries IP packets between two TUN devices, late and with some lost. It ends by itself.

    line.py DEVICE DEVICE DELAY_MS LOSS_PERCENT SECONDS
"""

import fcntl
import os
import random
import select
import struct
import sys
import time
from collections import deque

TUNSETIFF, IFF_TUN, IFF_NO_PI = 0x400454CA, 0x0001, 0x1000


def open_tun(name: str) -> int:
    tun = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(tun, TUNSETIFF, struct.pack("16sH", name.encode(), IFF_TUN | IFF_NO_PI))
    return tun


def main() -> None:
    near, far = open_tun(sys.argv[1]), open_tun(sys.argv[2])
    delay, loss = float(sys.argv[3]) / 1000, float(sys.argv[4]) / 100
    end, chance = time.monotonic() + float(sys.argv[5]), random.Random(1)
    on_the_way: deque[tuple[float, int, bytes]] = deque()
    print("ready", flush=True)
    while (now := time.monotonic()) < end:
        while on_the_way and on_the_way[0][0] <= now:
            _, tun, packet = on_the_way.popleft()
            os.write(tun, packet)
        wait = on_the_way[0][0] - now if on_the_way else 1.0
        for tun in select.select([near, far], [], [], wait)[0]:
            packet = os.read(tun, 2048)
            if chance.random() >= loss:
                on_the_way.append((time.monotonic() + delay, far if tun == near else near, packet))


main()
