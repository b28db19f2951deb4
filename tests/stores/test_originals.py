import hashlib
import os
from random import Random

from xfin_pipeline.stores.originals import original_path, store_bytes


def test_a_file_of_several_chunks_is_kept_under_its_hash(home):
    content = Random(1).randbytes(9_000_001)
    stored = store_bytes(home, content)
    assert (stored.storage_key, stored.size) == (hashlib.sha256(content).hexdigest(), len(content))
    assert original_path(home, stored.storage_key).read_bytes() == content


def test_a_killed_imports_copy_is_removed_but_not_one_under_way(home):
    abandoned, under_way = home.originals / ".old.part", home.originals / ".new.part"
    abandoned.touch()
    under_way.touch()
    os.utime(abandoned, (0, 0))
    store_bytes(home, b"a")
    assert list(home.originals.glob(".*")) == [under_way]
