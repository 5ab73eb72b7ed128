"""Real-time interactive systems from typed nodes. A plugin imports only these names."""

from sensepipe import geometry
from sensepipe.channels.raw import pack, unpack
from sensepipe.devices import DeviceClock, Placed
from sensepipe.display import Display, Renderer
from sensepipe.errors import (
    BadFile,
    BadMessage,
    BadPipeline,
    DeviceError,
    Disconnected,
    NoDevice,
    Problem,
    SensepipeError,
)
from sensepipe.geometry import Quaternion, Vec3, vec
from sensepipe.hookspecs import hookimpl
from sensepipe.messages.display import Key, Pointer, View, Views
from sensepipe.messages.raw import Raw
from sensepipe.messages.scene import Mesh, Model, Scene, Text
from sensepipe.messages.tracking import Bodies, Body, DepthFrame, Intrinsics, Pose, Stylus
from sensepipe.node import Filter, Frame, Projector, Run, Sink, Source
from sensepipe.ports import In, Many, Out, Queue, Reader, external, optional
from sensepipe.records import Message, Record
from sensepipe.settings import Check, Color, Length, OutputPath, between, rgb

__all__ = [
    "BadFile",
    "BadMessage",
    "BadPipeline",
    "Bodies",
    "Body",
    "Check",
    "Color",
    "DepthFrame",
    "DeviceClock",
    "DeviceError",
    "Disconnected",
    "Display",
    "Filter",
    "Frame",
    "In",
    "Intrinsics",
    "Key",
    "Length",
    "Many",
    "Mesh",
    "Message",
    "Model",
    "NoDevice",
    "Out",
    "OutputPath",
    "Placed",
    "Pointer",
    "Pose",
    "Problem",
    "Projector",
    "Quaternion",
    "Queue",
    "Raw",
    "Reader",
    "Record",
    "Renderer",
    "Run",
    "Scene",
    "SensepipeError",
    "Sink",
    "Source",
    "Stylus",
    "Text",
    "Vec3",
    "View",
    "Views",
    "between",
    "external",
    "geometry",
    "hookimpl",
    "optional",
    "pack",
    "rgb",
    "unpack",
    "vec",
]
