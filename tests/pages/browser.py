"""Headless Chromium, which can reach only loopback."""

import shutil

from program import ProgramTest, eventually
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.common.by import By

# Where a canvas has a colour.
PIXELS = """
  const [canvas, wanted, leastAlpha] = arguments;
  const {data} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
  const found = [];
  for (let at = 0; at < data.length; at += 4) {
    if (data[at + 3] >= leastAlpha && wanted.every((value, channel) => Math.abs(data[at + channel] - value) < 20))
      found.push([at / 4 % canvas.width, Math.floor(at / 4 / canvas.width)]);
  }
  return found;
"""


def open_browser():
    options = webdriver.ChromeOptions()
    for flag in (
        "headless",
        "no-sandbox",
        "disable-gpu",
        "disable-dev-shm-usage",
        "window-size=1400,1000",
        "no-proxy-server",
        "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "disable-background-networking",
        "disable-component-update",
    ):
        options.add_argument("--" + flag)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


class PageTest(ProgramTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = open_browser()
        cls.addClassCleanup(cls.browser.quit)

    def tearDown(self):
        errors = self.browser.get_log("browser")  # of scripts, and of anything loaded against the page's policy
        self.browser.get("about:blank")
        self.assertEqual(errors, [])

    def open(self, name):
        self.browser.get((self.folder / name).as_uri())
        self.wait_until_painted()

    def wait_until_painted(self):
        # A change of layout reaches the views only after the next frame.
        self.browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
        eventually(lambda: not self.texts("[aria-busy=true]"))

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent.trim())", selector
        )

    def canvas(self, view):
        return self.browser.find_element(By.CSS_SELECTOR, f"[data-view={view}] canvas")

    def pixels(self, view, colour, least_alpha=100):
        return self.browser.execute_script(PIXELS, self.canvas(view), colour, least_alpha)

    def switch(self, name):
        self.browser.find_element(By.NAME, name).click()
        self.wait_until_painted()

    def point_at(self, view, x, y):
        canvas = self.canvas(view)
        return webdriver.ActionChains(self.browser, duration=0).move_to_element_with_offset(
            canvas, x - canvas.size["width"] // 2, y - canvas.size["height"] // 2
        )

    def scroll(self, view, amount):
        webdriver.ActionChains(self.browser).scroll_from_origin(
            ScrollOrigin.from_element(self.canvas(view)), 0, amount
        ).perform()
