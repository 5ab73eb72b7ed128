"""Real-time interactive systems from typed nodes. A plugin imports only these names."""

from typing import TYPE_CHECKING

from sensepipe import geometry
from sensepipe.cameras import DepthCamera, DepthStream
from sensepipe.channels.inputs import wired_schema
from sensepipe.channels.raw import fields_in, kinds_in, pack, raw_from, unpack, unpacker
from sensepipe.channels.schema import schema_of
from sensepipe.devices import DeviceClock, Placed
from sensepipe.display import Display, Presentation, Renderer, has_warp_setting
from sensepipe.errors import (
    BadFile,
    BadMessage,
    BadPipeline,
    DeviceError,
    Disconnected,
    NoDevice,
    Problem,
    SensepipeError,
    suggest,
)
from sensepipe.geometry import Quaternion, Vec3, vec
from sensepipe.hookspecs import Flag, Rewrite, hookimpl
from sensepipe.messages.billboards import Picture, Text, Video
from sensepipe.messages.clock import RunStart
from sensepipe.messages.display import Exposure, Key, Photo, Pointer, Shown, View, Views
from sensepipe.messages.hands import FINGERS, HAND_JOINTS, Hand, Hands
from sensepipe.messages.lights import Environment, Light
from sensepipe.messages.markers import Marker
from sensepipe.messages.models import Instances, Mesh, Model
from sensepipe.messages.physics import Contact, Joint
from sensepipe.messages.primitives import Lines, Points
from sensepipe.messages.raw import Raw
from sensepipe.messages.samples import Samples
from sensepipe.messages.scene import Scene
from sensepipe.messages.sounds import AudibleThing, Played, Sound, Tone
from sensepipe.messages.surfaces import Blob, Blobs, Heights, Presence, SurfaceTouch, SurfaceTouches
from sensepipe.messages.things import Thing
from sensepipe.messages.tracking import (
    Bodies,
    Body,
    ColorFrame,
    Controller,
    DepthFrame,
    Gesture,
    Intrinsics,
    Pose,
    Stylus,
)
from sensepipe.messages.uniforms import Uniforms, UniformValue
from sensepipe.messages.visible import EyeSide, Group, VisibleThing
from sensepipe.messages.vr import Grab, PlayArea, Rumble
from sensepipe.node import Filter, Frame, HapticLoop, Projector, Run, Sink, Source
from sensepipe.platform import state_folder, usb_devices
from sensepipe.plugins import installed_kinds
from sensepipe.ports import In, Many, Out, Queue, Reader, computed, external, optional, unlisted
from sensepipe.records import LocalMessage, Message, Record, Time, Times
from sensepipe.scene_changes import SceneChanges, SceneTracker
from sensepipe.script import run
from sensepipe.settings import (
    Check,
    Color,
    Length,
    MessageType,
    OutputPath,
    Port,
    ReloadedPath,
    between,
    rgb,
)
from sensepipe.skeleton import BONES, JOINTS, MAIN_JOINTS
from sensepipe.tables import read_table
from sensepipe.timed_scenes import TimedScenes
from sensepipe.traits import observer, prepared_by, simulates
from sensepipe.velocities import VelocityEstimator
from sensepipe.warp import Blend, Warp, WarpShape

if not TYPE_CHECKING:  # or a type checker would let any name pass
    from sensepipe.plugins import added_class as __getattr__  # noqa: F401

__all__ = [
    "BONES",
    "FINGERS",
    "HAND_JOINTS",
    "JOINTS",
    "MAIN_JOINTS",
    "AudibleThing",
    "BadFile",
    "BadMessage",
    "BadPipeline",
    "Blend",
    "Blob",
    "Blobs",
    "Bodies",
    "Body",
    "Check",
    "Color",
    "ColorFrame",
    "Contact",
    "Controller",
    "DepthCamera",
    "DepthFrame",
    "DepthStream",
    "DeviceClock",
    "DeviceError",
    "Disconnected",
    "Display",
    "Environment",
    "Exposure",
    "EyeSide",
    "Filter",
    "Flag",
    "Frame",
    "Gesture",
    "Grab",
    "Group",
    "Hand",
    "Hands",
    "HapticLoop",
    "Heights",
    "In",
    "Instances",
    "Intrinsics",
    "Joint",
    "Key",
    "Length",
    "Light",
    "Lines",
    "LocalMessage",
    "Many",
    "Marker",
    "Mesh",
    "Message",
    "MessageType",
    "Model",
    "NoDevice",
    "Out",
    "OutputPath",
    "Photo",
    "Picture",
    "Placed",
    "PlayArea",
    "Played",
    "Pointer",
    "Points",
    "Port",
    "Pose",
    "Presence",
    "Presentation",
    "Problem",
    "Projector",
    "Quaternion",
    "Queue",
    "Raw",
    "Reader",
    "Record",
    "ReloadedPath",
    "Renderer",
    "Rewrite",
    "Rumble",
    "Run",
    "RunStart",
    "Samples",
    "Scene",
    "SceneChanges",
    "SceneTracker",
    "SensepipeError",
    "Shown",
    "Sink",
    "Sound",
    "Source",
    "Stylus",
    "SurfaceTouch",
    "SurfaceTouches",
    "Text",
    "Thing",
    "Time",
    "TimedScenes",
    "Times",
    "Tone",
    "UniformValue",
    "Uniforms",
    "Vec3",
    "VelocityEstimator",
    "Video",
    "View",
    "Views",
    "VisibleThing",
    "Warp",
    "WarpShape",
    "between",
    "computed",
    "external",
    "fields_in",
    "geometry",
    "has_warp_setting",
    "hookimpl",
    "installed_kinds",
    "kinds_in",
    "observer",
    "optional",
    "pack",
    "prepared_by",
    "raw_from",
    "read_table",
    "rgb",
    "run",
    "schema_of",
    "simulates",
    "state_folder",
    "suggest",
    "unlisted",
    "unpack",
    "unpacker",
    "usb_devices",
    "vec",
    "wired_schema",
]
