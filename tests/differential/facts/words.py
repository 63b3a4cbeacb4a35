"""People read a quantity's words, and the checks its bare number, so the two must say the same."""

import re
from collections.abc import Iterator

SECONDS = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}


def says_duration(words: str, seconds: int) -> bool:
    """One that is not in whole minutes may be cut off after its last unit."""
    parts = [(int(count), SECONDS[unit]) for count, unit in re.findall(rf"(\d+) ({'|'.join(SECONDS)})", words)]
    said = sum(count * size for count, size in parts)
    return bool(parts) and said <= seconds < said + (
        1 if seconds % 60 == 0 else max(parts[-1][1], 3600 * (said > 86399))
    )


def says_amount(words: str, bare: int) -> bool:
    """One in hours is rounded down."""
    number = re.match(r"\d+", words)
    unit = (1024 if " GB" in words else 1) * (60 if "-hour" in words else 1)
    return bool(number) and int(number.group()) == (bare // unit if "-hour" in words else bare / unit)


def faults(facts: dict) -> Iterator[str]:
    for name, value in facts.items():
        words = str(value).replace(",", "")
        tests = {
            "_seconds": says_duration,
            "_count": says_amount,
            "_minutes": says_amount,
            "_time": lambda words, moment: moment[11:16] in words,
            "_unlimited": lambda words, _: "unlimited" in words,
            "_one": lambda words, _: words == "1",
        }
        for suffix, test in tests.items():
            if name + suffix in facts and not test(words, facts[name + suffix]):
                yield f"{name} reads {value!r}, but {name}{suffix} is {facts[name + suffix]}"
        if value == 1 and value is not True and f"{name}_one" not in facts and not name.endswith(tuple(tests)):
            yield f"{name} is 1, but {name}_one is not set"
