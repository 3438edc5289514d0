from breakeven.files.digests import compute_input_digests


def test_digest_detects_change_in_write_ahead_log(land_and_read, sqlite_database):
    path, connection = sqlite_database
    connection.execute("pragma journal_mode = wal")
    original_digests, original_bytes = compute_input_digests(path, "gifts"), path.read_bytes()
    land_and_read(path)
    assert compute_input_digests(path, "gifts") == original_digests
    connection.execute("update gifts set gift = 6")
    assert path.read_bytes() == original_bytes
    assert compute_input_digests(path, "gifts") != original_digests
    assert land_and_read(path)[1] == [(1, "1", "6")]
