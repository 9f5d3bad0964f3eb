from hypothesis import given
from hypothesis import strategies as st

from altlas.encoding.windows import windows


@given(st.integers(0, 3000), st.integers(1, 600))
def test_each_position_is_kept_once_with_context(length, size):
    positions = range(length)
    found = windows(length, size)
    assert [position for read, kept in found for position in positions[read][kept]] == list(positions)
    for read, kept in found:
        assert len(positions[read]) == min(size, length)
        assert read.start == 0 or kept.start >= size // 8
        assert read.stop == length or size - kept.stop >= size // 8
