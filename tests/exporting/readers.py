"""Read a folder of exports with other people's readers, and print what they find as JSON.

Datumaro brings an OpenCV wheel, so this runs in an environment of its own, without foldtrack.
A box is [frame, class, track, x, y, w, h], with 0-based frames and pixels.
"""

import contextlib
import json
import re
import shutil
import sys
from pathlib import Path

import datumaro
import motmetrics
import supervision
from pycocotools.coco import COCO
from vos_benchmark.benchmark import VideoEvaluator


def by_datumaro(path, format):
    dataset = datumaro.Dataset.import_from(str(path), format)
    classes = dataset.categories()[datumaro.AnnotationType.label]
    boxes, outside = [], []
    for item in dataset:
        frame = int(re.search(r"\d+", item.id)[0]) - (format == "mot_seq")
        for box in item.annotations:
            found = [
                frame,
                classes[box.label].name,
                box.attributes.get("track_id"),
                *map(float, box.get_bbox()),
            ]
            (outside if box.attributes.get("outside") else boxes).append(found)
    return {
        "boxes": boxes,
        "outside": outside,
        "images": sum(bool(item.media and item.media.has_data) for item in dataset),
    }


def by_motmetrics(path, **options):
    table = motmetrics.io.loadtxt(path, **options).reset_index()
    return {"boxes": [[r.FrameId - 1, None, r.Id, r.X, r.Y, r.Width, r.Height] for r in table.itertuples()]}


def by_trackeval(folder):
    """The ground truth that is left to score against, after its preprocessing."""
    with contextlib.redirect_stdout(sys.stderr):
        import trackeval

    shutil.copytree(folder / "mot/gt", folder / "truth/one/gt")
    (folder / "trackers/ours/data").mkdir(parents=True)
    shutil.copy(folder / "mot.txt", folder / "trackers/ours/data/one.txt")
    places = {"GT_FOLDER": str(folder / "truth"), "TRACKERS_FOLDER": str(folder / "trackers")}
    options = {"SKIP_SPLIT_FOL": True, "SEQ_INFO": {"one": 9}, "PRINT_CONFIG": False}
    dataset = trackeval.datasets.MotChallenge2DBox(places | options)
    data = dataset.get_preprocessed_seq_data(dataset.get_raw_seq_data("ours", "one"), "pedestrian")
    return [int(data[key]) for key in ("num_gt_ids", "num_gt_dets", "num_tracker_dets")]


def by_pycocotools(path):
    with contextlib.redirect_stdout(sys.stderr):
        coco = COCO(path)
    return {
        "boxes": [
            [
                int(image["file_name"][6:12]),
                coco.cats[box["category_id"]]["name"],
                box["attributes"]["track_id"],
                *box["bbox"],
            ]
            for image in coco.imgs.values()
            for box in coco.imgToAnns[image["id"]]
        ]
    }


def by_supervision(folder):
    paths = (str(folder / name) for name in ("images/train", "labels/train", "data.yaml"))
    dataset = supervision.DetectionDataset.from_yolo(*paths)
    boxes = [
        [int(Path(path).stem[6:]), dataset.classes[label], None, left, top, right - left, bottom - top]
        for path, found in dataset.annotations.items()
        for (left, top, right, bottom), label in zip(found.xyxy.tolist(), found.class_id, strict=True)
    ]
    return {"boxes": boxes, "images": len(dataset)}


def boxes(folder):
    return {
        "mot file, motmetrics": by_motmetrics(folder / "mot.txt"),
        "mot folder, motmetrics": by_motmetrics(folder / "mot/gt/gt.txt", min_confidence=1),
        "mot folder, datumaro": by_datumaro(folder / "mot", "mot_seq"),
        "trackeval": by_trackeval(folder),
        "cvat file, datumaro": by_datumaro(folder / "cvat.xml", "cvat"),
        "cvat folder, datumaro": by_datumaro(folder / "cvat", "cvat"),
        "coco file, pycocotools": by_pycocotools(folder / "coco.json"),
        "coco folder, datumaro": by_datumaro(folder / "coco", "coco_instances"),
        "yolo folder, supervision": by_supervision(folder / "yolo"),
    }


def masks(folder):
    """Each is [frame, class, the pixels' places in the flattened frame]."""
    with contextlib.redirect_stdout(sys.stderr):
        coco = COCO(folder / "coco.json")
    paths = (str(folder / "yolo" / name) for name in ("images/train", "labels/train", "data.yaml"))
    yolo = supervision.DetectionDataset.from_yolo(*paths, force_masks=True)
    davis = VideoEvaluator(folder / "truth", folder / "davis/Annotations/480p", skip_first_and_last=False)
    return {
        "coco": [
            [each["image_id"] - 1, coco.cats[each["category_id"]]["name"], places(coco.annToMask(each))]
            for each in coco.anns.values()
        ],
        "coco areas": [each["area"] for each in coco.anns.values()],
        "yolo": [
            [int(Path(path).stem[6:]), yolo.classes[label], places(mask)]
            for path, found in yolo.annotations.items()
            for mask, label in zip(found.mask if len(found) else [], found.class_id, strict=True)
        ],
        "davis J": {int(number): j / 100 for number, j in davis("sequence")[1].items()},
    }


def places(mask):
    return mask.ravel().nonzero()[0].tolist()


if __name__ == "__main__":
    print(json.dumps({"boxes": boxes, "masks": masks}[sys.argv[1]](Path(sys.argv[2]))))
