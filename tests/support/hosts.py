"""Test hosts: network namespaces on one bridge, which reach nothing but each other."""

import os
import shutil
import signal
import subprocess
import uuid
from contextlib import suppress

from support.command import PIPE

TOOLS = ["ip", "nft", "unshare", "vde_switch", "wirefilter"]


def why_not():
    if os.geteuid():
        return "network namespaces need root"
    return next((f"{tool} is not installed" for tool in TOOLS if not shutil.which(tool)), None)


def address_of(index):
    return f"10.77.0.{index + 1}"


class Hosts:
    """`delay_ms` is each way, on the first host's cable."""

    def __init__(self, names, folder, delay_ms=0):
        self._names, self._folder, self._delay_ms = names, folder, delay_ms
        self._prefix = f"sp{uuid.uuid4().hex[:8]}"

    def __enter__(self):
        try:
            self._build()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for name in ["switch", *self._names]:
            pids = subprocess.run(["ip", "netns", "pids", self._space(name)], capture_output=True)
            for pid in pids.stdout.split():
                with suppress(ProcessLookupError):
                    os.kill(int(pid), signal.SIGKILL)
            subprocess.run(["ip", "netns", "delete", self._space(name)], capture_output=True)

    def within(self, name):
        return ["ip", "netns", "exec", self._space(name)]

    def run(self, name, *command):
        return subprocess.check_output([*self.within(name), *command], text=True)

    def start_pipe(self, name, *arguments, before=(), **options):
        command = [*self.within(name), *before, PIPE, "run", *arguments, "--machine", name]
        return subprocess.Popen(command, **options)

    def lose(self, name, percent):
        """That share of the packets that reach a host."""
        chain = "add chain inet cable in { type filter hook input priority 0; }"
        rule = f"add rule inet cable in numgen random mod 100 < {percent} drop"
        self.run(name, "nft", f"add table inet cable; {chain}; {rule}")

    def cut(self, name, is_cut=True):
        self.run("switch", "ip", "link", "set", name, *["nomaster"] * is_cut or ["master", "hub"])

    def _space(self, name):
        return f"{self._prefix}-{name}"

    def _link(self, host, words):
        subprocess.run(["ip", "-n", self._space(host), *words.split()], check=True)

    def _build(self):
        for name in ["switch", *self._names]:
            subprocess.run(["ip", "netns", "add", self._space(name)], check=True)
        self._link("switch", "link add hub up type bridge")
        for index, name in enumerate(self._names):
            far_end = f"peer name cable netns {self._space(name)}"
            self._link("switch", f"link add name {name} up master hub type veth {far_end}")
            self._link(name, f"address add {address_of(index)}/24 dev cable")
            self._link(name, "link set cable up")
            self._link(name, "link set lo up")
        if self._delay_ms:
            self._delay(self._names[0])

    def _delay(self, name):
        """Through vde, as a kernel may lack netem."""
        self._link("switch", "link add near up type bridge")
        self._link("switch", f"link set {name} master near")
        for tap, bridge in [("inner", "near"), ("outer", "hub")]:
            self._link("switch", f"tuntap add {tap} mode tap")
            self._link("switch", f"link set {tap} up master {bridge}")
        socket = self._folder / "vde"
        self.run("switch", "vde_switch", "--daemon", "--hub", "--tap", "inner", "--sock", socket)
        command = f"sleep 600 | wirefilter -v {socket}:tap://outer -d {self._delay_ms}"
        quiet = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
        subprocess.Popen([*self.within("switch"), "sh", "-c", command], **quiet)
