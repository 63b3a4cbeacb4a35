"""Headless Chromium, for the web page."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    " --disable-component-update --disable-sync --disable-dev-shm-usage --hide-scrollbars"
)


class Browser(webdriver.Chrome):
    def __init__(self) -> None:
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        # Chromium refuses to start as root with its sandbox on.
        for flag in FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        super().__init__(service=Service(shutil.which("chromedriver")), options=options)

    def show(self, link: str, width: int = 1280, scheme: str = "light", *, javascript: bool = True) -> None:
        """Opens the link on a screen of that many pixels, whose colour scheme is light or dark."""
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        media = {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        self.execute_cdp_cmd("Emulation.setEmulatedMedia", media)
        self.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": not javascript})
        self.get(link)

    def all(self, selector: str) -> list:
        return self.find_elements("css selector", selector)

    def one(self, selector: str) -> webdriver.remote.webelement.WebElement:
        return self.find_element("css selector", selector)
