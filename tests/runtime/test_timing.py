"""The time that a message takes when its sender gives it none."""

import threading

import pytest

from sensepipe import Filter, Gesture, In, Key, Out, Pose, Projector, Queue, Views, optional, vec
from sensepipe.testing import Rig


def pose_at(time):
    return Pose(time=time, position=vec(0, 0, 0))


class Study(Filter):
    keys: Queue[Key]
    marker: Out[Gesture]

    def step(self):
        if list(self.keys):
            self.wake_at(self.now + 1.5)
        self.marker.send(Gesture(name="stimulus"))


def test_a_timers_step_does_not_take_the_time_of_an_earlier_steps_input():
    with Rig(Study) as rig:
        rig.run(1)
        rig.send("keys", Key(time=0.9, name="space"))
        rig.run(2)
        assert [marker.time for marker in rig.sent("marker")] == [0.9, 2.5]


class Combine(Filter):
    head: In[Pose]
    hand: In[Pose] = optional()
    out: Out[Gesture]
    reads_head: bool = True

    def step(self):
        if self.reads_head or not self.hand.fresh():
            self.head.latest()
        self.out.send(Gesture(name="both"))


@pytest.mark.parametrize(("reads_head", "time"), [(True, -1), (False, 2)])
def test_news_on_another_input_inherits_only_if_the_first_is_read(reads_head, time):
    with Rig(Combine, reads_head=reads_head) as rig:
        rig.send("head", pose_at(-1))
        rig.run(2)
        rig.send("hand", pose_at(1.5))
        assert [gesture.time for gesture in rig.sent("out")] == [-1, time]


def test_a_timers_step_that_reads_an_old_state_again_is_stamped_now():
    with Rig(Combine) as rig:
        rig.send("head", pose_at(-1))
        rig.node.wake_at(3)
        rig.run(4)
        assert rig.sent("out")[-1].time == 3


def test_a_thread_does_not_inherit_from_the_step_that_it_runs_beside():
    with Rig(Combine) as rig:
        rig.send("head", pose_at(-1))
        thread = threading.Thread(target=rig.node.out.send, args=[Gesture(name="aside")])
        thread.start(), thread.join()
        assert [gesture.time for gesture in rig.sent("out")] == [-1, 0]


def test_each_frames_views_are_as_old_as_the_pose_behind_them():
    class Follow(Projector):
        eye: In[Pose]
        views: Out[Views]

        def step(self):
            self.eye.latest()
            self.views.send(Views(views=()))

    with Rig(Follow) as rig:
        rig.send("eye", pose_at(-1))
        rig.frame(), rig.run(1), rig.frame()
        assert [views.time for views in rig.sent("views")] == [-1, -1]
