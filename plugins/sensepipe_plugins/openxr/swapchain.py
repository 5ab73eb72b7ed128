"""The images that one eye's pictures are handed over in."""

from typing import Any

import moderngl
import xr

from sensepipe import DeviceError

_SRGB8_ALPHA8 = 0x8C43
_USAGE = xr.SwapchainUsageFlags.COLOR_ATTACHMENT_BIT | xr.SwapchainUsageFlags.TRANSFER_DST_BIT


class Swapchain:
    """One eye's. `image` names it in a composition layer."""

    def __init__(self, session: Any, ctx: moderngl.Context, size: tuple[int, int]) -> None:
        if _SRGB8_ALPHA8 not in xr.enumerate_swapchain_formats(session):
            raise DeviceError("the OpenXR runtime does not take 8-bit sRGB pictures.")
        info = xr.SwapchainCreateInfo(
            usage_flags=_USAGE,
            format=_SRGB8_ALPHA8,
            width=size[0],
            height=size[1],
            **dict.fromkeys(["sample_count", "face_count", "array_size", "mip_count"], 1),
        )
        self._ctx, self._handle = ctx, xr.create_swapchain(session, info)
        self._images = [
            ctx.framebuffer(ctx.external_texture(image.image, size, 4, 0, "f1"))
            for image in xr.enumerate_swapchain_images(self._handle, xr.SwapchainImageOpenGLKHR)
        ]
        self._wait_info = xr.SwapchainImageWaitInfo(xr.INFINITE_DURATION)
        whole = xr.Rect2Di(xr.Offset2Di(0, 0), xr.Extent2Di(*size))
        self.image = xr.SwapchainSubImage(self._handle, whole)

    def fill(self, picture: moderngl.Framebuffer) -> None:
        """GL_FRAMEBUFFER_SRGB is off, so the bytes are not coded a second time."""
        index = xr.acquire_swapchain_image(self._handle)
        xr.wait_swapchain_image(self._handle, self._wait_info)
        self._ctx.copy_framebuffer(self._images[index], picture)
        xr.release_swapchain_image(self._handle)
