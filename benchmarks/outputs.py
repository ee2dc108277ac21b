"""Each effect and export beside the ffmpeg program doing the same encode, in processor time on one core."""

from pathlib import Path

import numpy as np

from benchmarks.footage import ffmpeg
from benchmarks.timing import call, keep_to_one_core, table
from foldtrack.exporting import EDITORS, FORMATS, SUFFIXES, export
from foldtrack.formats.tracks import Row, write_tracks
from foldtrack.media.source import open_source
from foldtrack.media.writer import ENCODING
from foldtrack.rendering import EFFECTS, render

RATE = 30
CLIPS = {
    "240p": (426, 240, 300),
    "1080p": (1920, 1080, 30),
    "4K": (3840, 2160, 8),
    "1080p-HDR": (1920, 1080, 15),
}
TARGETS = (1, 100)
ENCODE = "-c:v libx264 " + " ".join(f"-{option} {value}" for option, value in ENCODING.items())
HDR = "-pix_fmt yuv420p10le -color_trc smpte2084 -color_primaries bt2020 -colorspace bt2020nc"
TONE_MAP = (
    "zscale=t=linear,format=gbrpf32le,zscale=p=bt709,tonemap=hable,zscale=t=bt709:m=bt709,format=yuv420p"
)


def seconds(job, *arguments):
    return call(job, *arguments).processor


def wandering(count, width, height, frames):
    """Targets a tenth as high as the frame, each on a circle of its own."""
    rng = np.random.default_rng(0)
    homes, phases = rng.uniform(0.15, 0.8, (count, 2)) * (width, height), rng.uniform(0, 7, count)
    for frame in range(frames):
        for target, ((x, y), angle) in enumerate(zip(homes, phases + frame / 20, strict=True)):
            x, y = x + height / 8 * np.cos(angle), y + height / 8 * np.sin(angle)
            yield Row(frame, frame / RATE, f"car{target}", x, y, height / 12, height / 10, 0.9, True)


def measure(name, width, height, frames):
    """For each job, the floor's seconds, ours for each number of targets, and ffmpeg's on our last result."""
    hdr = name.endswith("HDR")
    scene = f"testsrc2=size={width}x{height}:rate={RATE},noise=alls=8"
    ffmpeg(f"-f lavfi -i {scene} -frames:v {frames} -preset veryfast {HDR * hdr} clip.mp4")
    for count in TARGETS:
        write_tracks(f"{count}.csv", wandering(count, width, height, frames))

    clip = open_source("clip.mp4")
    clip.times()

    def ours(job):
        return [seconds(job, f"{count}.csv") for count in TARGETS]

    encode = seconds(ffmpeg, f"-i clip.mp4 -vf {TONE_MAP if hdr else 'null'} {ENCODE} floor.mp4")
    for effect in ["blur"] if hdr else [each for each in EFFECTS if each not in ("stabilise", "pin")]:
        crop = f"-i clip.mp4 -vf crop=ih*9/16:ih:x=n {ENCODE} floor.mp4"
        floor = seconds(ffmpeg, crop) if effect == "follow" else encode
        times = ours(lambda tracks, effect=effect: render(clip, tracks, "out.mp4", effect))
        # Many moving marks are themselves costly to encode.
        marked = not hdr and effect != "follow"
        yield effect, floor, times, marked and seconds(ffmpeg, f"-i out.mp4 {ENCODE} floor.mp4")
    if hdr:
        return
    decode = seconds(ffmpeg, "-i clip.mp4 -f null -")
    jpeg = seconds(ffmpeg, "-i clip.mp4 -q:v 2 %d.jpg")
    png = seconds(ffmpeg, "-i clip.mp4 -pred mixed -compression_level 1 %d.png")
    for format in [each for each in FORMATS if each not in EDITORS]:
        output = format + SUFFIXES[format]
        yield format, decode, ours(lambda tracks, f=format, o=output: export(tracks, o, f, source=clip)), None
    for format in ("coco", "yolo"):
        times = ours(lambda tracks, f=format: export(tracks, "m" + f, f, source=clip, masks=True))
        yield f"{format} with masks", decode, times, None
    for format, floor in (("coco", jpeg), ("cvat", png)):
        times = ours(lambda tracks, f=format: export(tracks, f + tracks, f, source=clip, images=True))
        yield f"{format} with images", floor, times, None


def effects_and_exports(_: Path) -> str:
    keep_to_one_core()
    for name in ("warm", "warm-HDR"):
        list(measure(name, 64, 64, 2))
    rows = [
        [
            name,
            job,
            f"{1000 * floor / frames:.1f}",
            *(f"{ours / floor:.2f}x" for ours in times),
            f"{times[-1] / same:.2f}x" if same else "",
        ]
        for name, (width, height, frames) in CLIPS.items()
        for job, floor, times, same in measure(name, width, height, frames)
    ]
    return table(
        [
            "clip",
            "job",
            "ffmpeg, ms a frame",
            "1 target",
            "100 targets",
            "the same, against encoding that result",
        ],
        rows,
    )
