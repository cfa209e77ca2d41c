"""What a frame did."""

from dataclasses import dataclass


@dataclass(slots=True)
class FrameStats:
    draw_calls: int = 0  # In every pass, the effects' own included.
    draws_without_instancing: int = 0  # The same frame, with a draw for each part of each instance.
    instances_drawn: int = 0  # In the main view.
    triangles: int = 0  # In the main view.
    uploaded_bytes: int = 0  # Retained records, which the budget covers.
    exempt_bytes: int = 0  # Every other byte of instance data.
    pending: int = 0  # Instances whose latest values have yet to be sent.
    images_pending: int = 0  # Textures that the browser is still decoding.
    texture_bytes: int = 0  # GPU memory held by materials' textures.
    finished: bool = True  # If not, it is a draft, or later frames will add to it.
    progress: float = 1.0  # Towards the finished picture, from 0 to 1.
    draft_share: float = 1.0  # Of the triangles and points in view, that the picture has.
