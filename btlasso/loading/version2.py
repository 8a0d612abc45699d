"""The migration from format 2. The fields that it merely lacks have defaults in their classes."""

from ..storage.arrays import Json


def migrate(result: Json) -> None:
    """Bring the JSON of a result up to format 3, in place."""
    match result["type"]:
        case "Path":
            result["top"] = result.pop("lambda_max")
        case "CrossValidation":
            best = result.pop("best")
            result.update(info=best["info"], estimate=best["estimate"])
            migrate(result["path"])
        case "StackFit":
            for member in result["members"]:
                migrate(member)
