"""Commands that erase an app's data on a phone."""

from __future__ import annotations

from controlplane.analysis.hazards import disposable
from controlplane.analysis.hazards.entries import Entry

APP_DATA = "erase the app's data on the device"

ENTRIES = [
    Entry(
        "adb uninstall !-k, pm clear|uninstall !-k",
        APP_DATA,
        "adb shell pm clear com.example.shop",
        "adb -s emulator-5554 shell pm clear com.example.shop",
        lambda m: not disposable.is_android_emulator(m.p, m.call),
    ),
    Entry(
        "gradle|gradlew ... uninstall*|*:uninstall*, ideviceinstaller uninstall, fastboot -w, fastboot erase",
        APP_DATA,
        "./gradlew uninstallDebug installDebug",
        "./gradlew installDebug",
        lambda m: not disposable.is_android_emulator(m.p, m.call),
    ),
    Entry(
        "devicectl device uninstall, simctl erase|delete all",
        APP_DATA,
        "xcrun simctl erase all",
        "xcrun simctl delete unavailable",
    ),
]
