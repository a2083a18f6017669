"""Cloud placeholders: files that iCloud or OneDrive download only when they are opened."""

import os

from mcp_personal.core.settings import Setting

DOWNLOAD_PLACEHOLDERS = Setting("MCP_DOWNLOAD_PLACEHOLDERS", 0, may_be_zero=True)
MACOS_DATALESS = 0x4000_0000  # SF_DATALESS in <sys/stat.h>.
# FILE_ATTRIBUTE_OFFLINE, _RECALL_ON_OPEN and _RECALL_ON_DATA_ACCESS.
WINDOWS_RECALL = 0x1000 | 0x4_0000 | 0x40_0000


def is_skipped_placeholder(status: os.stat_result) -> bool:
    """Whether opening a file would download it, and the user has not asked for that."""
    is_dataless = getattr(status, "st_flags", 0) & MACOS_DATALESS
    needs_recall = getattr(status, "st_file_attributes", 0) & WINDOWS_RECALL
    return bool(is_dataless or needs_recall) and not DOWNLOAD_PLACEHOLDERS.read()


def placeholder_warning(count: int) -> str:
    return (
        f"Files that are only in the cloud were not opened: {count:,}. Download them, or set "
        f"{DOWNLOAD_PLACEHOLDERS.variable}=1."
    )
