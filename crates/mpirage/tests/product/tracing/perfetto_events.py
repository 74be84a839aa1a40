"""Print the slices and flows of a Perfetto trace, decoded with Perfetto's own schema."""

import importlib
import sys
from pathlib import Path
from typing import Any

schema = importlib.import_module("perfetto.protos.perfetto.trace.perfetto_trace_pb2")


def decode(path: Path) -> Any:  # noqa: ANN401 (the generated schema has no types)
    """Refuse any field that the schema lacks."""
    trace = schema.Trace.FromString(path.read_bytes())
    size = trace.ByteSize()
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == size
    return trace


def main() -> None:
    tracks: dict[int, str] = {}
    names: dict[int, str] = {}
    keys: dict[int, str] = {}
    sites = {0: ""}
    slices: dict[str, str] = {}
    flows: dict[int, str] = {}
    for packet in decode(Path(sys.argv[1])).packet:
        interned, event = packet.interned_data, packet.track_event
        tracks[packet.track_descriptor.uuid] = packet.track_descriptor.name
        names |= {entry.iid: entry.name for entry in interned.event_names}
        keys |= {entry.iid: entry.name for entry in interned.debug_annotation_names}
        for site in interned.source_locations:
            sites[site.iid] = f" in {site.function_name} {site.file_name}:{site.line_number}"
        track, now = tracks[event.track_uuid], packet.timestamp
        arguments = "".join(
            f" {keys[it.name_iid]}={getattr(it, it.WhichOneof('value'))}"
            for it in event.debug_annotations
        )
        if event.type == event.TYPE_SLICE_BEGIN:
            assert track not in slices
            site = sites[event.source_location_iid]
            slices[track] = f"{names[event.name_iid]}{site}{arguments} from {now}"
        elif event.type == event.TYPE_SLICE_END:
            print(f"{track}: {slices.pop(track)} to {now}{arguments}")
        flows |= dict.fromkeys(event.flow_ids, f"{track} at {now}")
        for flow in event.terminating_flow_ids:
            print(f"flow: {flows.pop(flow)} to {track} at {now}{arguments}")
    assert not slices and not flows


main()
