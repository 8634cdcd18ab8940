"""Times a blit through Metal's API, in a process that has loaded it."""

import ctypes
import time
from typing import Any

PRIVATE_STORAGE = 2 << 4


def bytes_per_second(size: int = 1 << 29, copies: int = 16) -> float:
    """The best of three turns, with reads and writes counted."""
    metal = ctypes.CDLL("libgalvan-metal.so")
    for function in (metal.MTLCreateSystemDefaultDevice, metal.sel_registerName, metal.objc_msgSend):
        function.restype = ctypes.c_void_p

    def send(receiver: int, selector: str, *arguments: int) -> Any:
        words = (receiver, metal.sel_registerName(selector.encode()), *arguments)
        return metal.objc_msgSend(*map(ctypes.c_void_p, words))

    device = metal.MTLCreateSystemDefaultDevice()
    queue = send(device, "newCommandQueue")
    source, target = (send(device, "newBufferWithLength:options:", size, PRIVATE_STORAGE) for _ in range(2))
    selector = "copyFromBuffer:sourceOffset:toBuffer:destinationOffset:size:"
    seconds = []
    for _ in range(3):
        commands = send(queue, "commandBuffer")
        encoder = send(commands, "blitCommandEncoder")
        for _ in range(copies):
            send(encoder, selector, source, 0, target, 0, size)
            source, target = target, source
        send(encoder, "endEncoding")
        start = time.perf_counter()
        send(commands, "commit")
        send(commands, "waitUntilCompleted")
        seconds.append(time.perf_counter() - start)
    return 2 * size * copies / min(seconds)
