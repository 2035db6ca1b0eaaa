import asyncio
from datetime import UTC, datetime
from pathlib import Path

import pytest

from fangji.plumbing.errors import UserError
from fangji.warehouse.workspace import Workspace

PLACE = Workspace(Path("corpus"))


def test_a_daily_run_fires_once_when_summer_time_ends(prefect_api):
    from prefect.server.schemas.schedules import CronSchedule

    from fangji.flows.schedule import deployments

    [nightly] = deployments(PLACE, {"rebuild": "30 2 * * *"}, "Europe/Berlin", [])
    schedule = CronSchedule(**nightly.schedules[0].schedule.model_dump())
    dates = asyncio.run(schedule.get_dates(3, datetime(2026, 10, 23, 12, tzinfo=UTC)))
    assert [(date.day, date.hour, date.minute) for date in dates] == [(24, 2, 30), (25, 2, 30), (26, 2, 30)]


@pytest.mark.parametrize(
    ("cron", "timezone", "key"), [("nightly", "UTC", "cron"), ("0 3 * * *", "Beijing", "timezone")]
)
def test_a_wrong_schedule_is_refused(prefect_api, cron, timezone, key):
    from fangji.flows.schedule import deployments

    with pytest.raises(UserError, match=f"The rebuild schedule: {key}"):
        deployments(PLACE, {"rebuild": cron}, timezone, [])
