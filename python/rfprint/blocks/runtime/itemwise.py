"""The base of blocks that give one item for each item, and pass tags along."""

from typing import Any

from .guarded import GuardedBlock

_BUFFER_BYTES = 1 << 21  # Python's cost is per call, so calls should be few.


def enlarge_output(block: GuardedBlock) -> None:
    block.set_min_output_buffer(
        0, max(4, _BUFFER_BYTES // block.output_signature().sizeof_stream_item(0))
    )


class ItemwiseBlock(GuardedBlock):
    def __init__(self, name: str, in_type: Any, out_type: Any) -> None:
        super().__init__(name, [in_type], [out_type])
        enlarge_output(self)

    def convert(self, items: Any) -> Any:
        raise NotImplementedError

    def forecast(self, wanted: int, inputs: int) -> list[int]:
        return [1]

    def process(self, inputs: list[Any], outputs: list[Any]) -> int:
        count = min(len(inputs[0]), len(outputs[0]))
        outputs[0][:count] = self.convert(inputs[0][:count])
        self.consume(0, count)
        return count
