"""The results as Markdown tables."""

from contest import OURS, PER_OBJECT, THREE


def figure(value):
    """Three significant digits, and no exponent."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def ratio_text(ratio):
    return f"{ratio:.{2 if ratio >= 0.05 else 3}f}"


def table(header, rows):
    cells = [header, *([str(cell) for cell in row] for row in rows)]
    widths = [max(len(row[column]) for row in cells) for column in range(len(header))]
    cells.insert(1, ["-" * width for width in widths])
    lines = (" | ".join(map(str.ljust, row, widths)) for row in cells)
    return "\n".join(f"| {line} |" for line in lines)


def engine_table(engines):
    header = [
        "Engine",
        "Main ms",
        "p99",
        "Frame ms",
        "p99",
        "Draws",
        "Copies",
        "Bytes",
        "Frames",
        "Unlike",
    ]
    times = ("main_ms", "main_p99_ms", "frame_ms", "frame_p99_ms")
    rows = [
        [name, *(figure(own[key]) for key in times)]
        + [f"{own[key]:,}" for key in ("draws", "copies", "bytes", "frames")]
        + [f"{own['pixels_off']:.2%}" if "pixels_off" in own else ""]
        for name, own in engines.items()
    ]
    return table(header, rows)


def cubes_table(by_count):
    engines = (OURS, PER_OBJECT, THREE)
    rows = [
        [f"{int(count):,}"]
        + [f"{figure(own[name]['main_ms'])} ({figure(own[name]['frame_ms'])})" for name in engines]
        for count, own in by_count.items()
    ]
    return "Main-thread ms (whole frame).\n\n" + table(["Still cubes", *engines], rows)


def scaling_table(row):
    header = ["Instances", "Build ms", "Main ms", "Frame ms", "Held MB", "Peak MB", "Heap MB"]
    rows = [
        [
            f"{int(count):,}",
            *(figure(own[key]) for key in ("first_frame_ms", "main_ms", "frame_ms")),
        ]
        + [figure(own[key] / 1e6) for key in ("held_bytes", "peak_bytes", "heap_bytes")]
        for count, own in row["by_count"].items()
    ]
    return (
        f"{table(header, rows)}\n\nHeld and peak count what manymesh allocates; the heap also "
        "holds Python and the scene's own arrays. Held per instance at 1,000,000: "
        f"{row['heap_bytes_per_instance']:.0f} bytes. For 100 times the instances, no figure grows "
        f"more than {figure(max(row['growth'].values()))} times."
    )


def opening_table(row):
    header = ["Instances", "From", "First draft, s", "All there, s", "Freeze, s", "No frame, s"]
    rows = [
        [f"{own['count']:,} {own['kind']}", own["way"]]
        + [figure(own[key] / 1000) for key in ("draft_ms", "all_ms", "freeze_ms", "stall_ms")]
        + [
            figure(own["heap_bytes"] / 1e6),
            figure(own["file_bytes"] / 1e6) if own["file_bytes"] else "",
        ]
        for own in row["cases"]
    ]
    return table([*header, "Heap, MB", "File, MB"], rows)


def live_table(row):
    header = ["Engine", "To upload, ms", "Worst", "Loop, ms", "Bytes, all move", "1,000 move"]
    rows = [
        [name, *(figure(own[key]) for key in ("latency_ms", "worst_ms", "loop_ms"))]
        + [f"{own[key]:,}" for key in ("bytes_for_all", "bytes_for_few")]
        for name, own in row["both"].items()
    ]
    return (
        f"{table(header, rows)}\n\nWhen 1,000 move, manymesh sends {row['bytes_ratio']:.3f} times "
        "viser's bytes (target: 0.03)."
    )


def details(name, row):
    if name == "live":
        return live_table(row)
    if name == "select":
        return f"A lasso takes {row['selected']:,.0f} points, and as many in the peer."
    if name == "cubes":
        return cubes_table(row["by_count"])
    if name == "opening":
        return opening_table(row)
    if name == "scaling":
        return scaling_table(row)
    if "draft_difference" in row:
        return f"The draft is {row['draft_difference']:.1f} of 255 from the finished picture."
    if "downloaded_bytes" in row:
        return f"The first visit downloads {row['downloaded_bytes'] / 1e6:.1f} MB."
    text = engine_table(row["engines"]) if "engines" in row else ""
    if "frame_ratio" in row:
        text += (
            f"\n\nThe whole frame takes {row['frame_ratio']:.2f} times three.js's "
            f"(target: {row['frame_target']:g})."
        )
    if name == "sparse":
        text += (
            f"\n\nmanymesh sends {row['sent_per_changed']:.2f} times the changed records, "
            f"which are {row['record_bytes']} bytes each (target: 1.25)."
        )
    return text


def headline(results):
    header = ["Row", "Measure", "manymesh", "Peer", "Peer's name", "Ratio", "Target"]
    rows = [
        [
            f"`{name}`",
            row["measure"],
            figure(row["ours"]),
            figure(row["peer"]),
            row["peer_name"],
            ratio_text(row["ratio"]),
            f"{row['target']:g}, {'met' if row['met'] else 'MISSED'}" if "target" in row else "",
        ]
        for name, row in results.items()
        if "ratio" in row
    ]
    return table(header, rows)
