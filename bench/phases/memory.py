"""The phases about how much of a device's memory a suite needs."""

from bench.phase import Phase
from bench.server import DROP_CACHE, Database
from bench.suites import Suite

SETTLING_PASSES = 3  # in which the cache learns how much the queries need


def cached_bytes(database: Database, column: str = "bytes") -> float:
    return database.number(f"SELECT coalesce(sum({column}), 0) FROM pg_stat_gpu_cache")


def chosen(phase: Phase) -> list[tuple[Suite, list[str], Database]]:
    """Each suite that has queries in the phase, with those and a session that finds its tables."""
    suites = [(suite, suite.selected(phase.settings.of("gpu_resident"))) for suite in phase.bench.suites.values()]
    session = phase.engine("gpu_resident").session(phase.database)
    return [(suite, names, session.having(f"search_path={suite.schema},public")) for suite, names in suites if names]


def columns_read(phase: Phase) -> None:
    """A query that runs on an empty cache leaves its own columns there."""
    phase.bench.await_turn()
    peak = phase.database.sql("SELECT value FROM gpu_info() WHERE attribute = 'peak bandwidth' LIMIT 1")
    phase.figure("Peak bandwidth of the device's memory", peak or "unknown")
    for suite, names, session in chosen(phase):
        for name in names:
            session.having("pg_gpu.force=on").sql(f"{DROP_CACHE}\n{suite.query(name)}")
            size = cached_bytes(session)
            floor = f", {size / float(peak.split()[0]) / 1e6:.2f} ms at that rate" if peak else ""
            phase.figure(f"`{name}`, packed columns", f"{size / 1e6:.0f} MB{floor}")


def set_memory_limit(database: Database, megabytes: int) -> None:
    database.sql(f"ALTER SYSTEM SET pg_gpu.memory_limit = {megabytes}; SELECT pg_reload_conf(), pg_sleep(1)")


def small_card(phase: Phase) -> None:
    phase.bench.await_turn()
    for suite, names, session in chosen(phase):
        loads = suite.cache_loads()
        session.sql(DROP_CACHE)
        session.on_all_cores(loads)
        packed = cached_bytes(session)
        limit = max(int(packed / phase.settings.count("SHARE", 3)) >> 20, 1)
        phase.figure(f"{suite.name}, packed columns and `memory_limit`", f"{packed / 2**20:.0f} MB, {limit} MB")
        session.sql(DROP_CACHE)
        set_memory_limit(session, limit)
        try:
            before = session.device_total("fallbacks + query_fallbacks")
            session.on_all_cores(loads)
            session.sql("\n".join(suite.query(name) for name in names * SETTLING_PASSES))
            phase.measure_suite(suite)
            phase.figure("Fallbacks", round(session.device_total("fallbacks + query_fallbacks") - before))
            phase.figure("Cached in the host's tier", f"{cached_bytes(session, 'host_bytes') / 2**20:.0f} MB")
        finally:
            set_memory_limit(session, -1)
