"""One detector of staves, in the formats of ACTS, TrackML and detray."""

import json

import numpy as np
import pandas as pd
import program

RADII = (40, 80, 130, 190, 260)
HALF_U, HALF_V = 12, 60


def modules():
    """Tilted staves. Each module is its layer, number, id, centre, and a rotation whose columns are its axes."""
    for layer, radius in enumerate(RADII, 1):
        staves = int(2 * np.pi * radius / (1.7 * HALF_U)) + 1
        for number in range(7 * staves):
            phi = 2 * np.pi * (number % staves) / staves
            ring = number // staves - 3
            r = radius + ring % 2
            u, v = np.array([-np.sin(phi + 0.1), np.cos(phi + 0.1), 0]), np.array([0, 0, 1])
            centre = [r * np.cos(phi), r * np.sin(phi), 1.95 * HALF_V * ring]
            geometry_id = 8 << 56 | 2 * layer << 36 | number + 1 << 8
            yield 2 * layer, number + 1, geometry_id, centre, np.column_stack([u, v, np.cross(u, v)])


def table(own_columns):
    return pd.DataFrame(
        {"volume_id": 8, "layer_id": layer, "module_id": number}
        | dict(zip(("cx", "cy", "cz"), centre, strict=True))
        | {f"rot_{a}{b}": rotation[i, j] for i, a in enumerate("xyz") for j, b in enumerate("uvw")}
        | own_columns(geometry_id)
        for layer, number, geometry_id, centre, rotation in modules()
    )


def acts_table():
    bounds = {f"bound_param{i}": value for i, value in enumerate((-HALF_U, -HALF_V, HALF_U, HALF_V))}
    return table(lambda geometry_id: {"geometry_id": geometry_id, "bounds_type": 6} | bounds)


def trackml_table():
    sizes = {"module_t": 0.15, "module_minhu": HALF_U, "module_maxhu": HALF_U, "module_hv": HALF_V}
    return table(lambda _: sizes | {"pitch_u": 0.05, "pitch_v": 0.05})


def acts_surfaces():
    bounds = {"type": "RectangleBounds", "values": [-HALF_U, -HALF_V, HALF_U, HALF_V]}
    entries = [
        {"volume": 8, "layer": layer, "sensitive": number}
        | {"value": {"bounds": bounds, "transform": {"translation": centre, "rotation": rotation.ravel().tolist()}}}
        for layer, number, _, centre, rotation in modules()
    ]
    return {"entries": entries}


def detray_geometry():
    surfaces = [
        {"type": 1, "source": geometry_id, "mask": {"shape": 5, "boundaries": [HALF_U, HALF_V]}}
        | {"transform": {"translation": centre, "rotation": rotation.T.ravel().tolist()}}
        for _, _, geometry_id, centre, rotation in modules()
    ]
    return {"data": {"volumes": [{"index": 0, "surfaces": surfaces}]}}


GEOMETRIES = {
    "detectors.csv": lambda: acts_table().to_csv(index=False),
    "trackml.csv": lambda: trackml_table().to_csv(index=False),
    "surfaces.json": lambda: json.dumps(acts_surfaces()),
    "geometry.json": lambda: json.dumps(detray_geometry()),
}
GRID = [{"min": -half, "max": half, "bins": 40 * half} for half in (HALF_U, HALF_V)]
DIGITIZATION = {
    "geometric": {"indices": [0, 1], "thickness": 0.15, "segmentation": {"binningdata": GRID}},
    "smearing": [{"index": 5, "stddev": 9}],
}


def import_words(folder, name, text, *events):
    (folder / name).write_text(text)
    (folder / "digi.json").write_text(json.dumps({"entries": [{"volume": 8, "value": DIGITIZATION}]}))
    options = ["--digitization", folder / "digi.json", "--field", "2", "--out", folder / "detector.toml"]
    return [program.PROGRAM, "detector", "import", folder / name, *events, *options]
