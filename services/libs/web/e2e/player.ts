// One player's page, driven only by keys and clicks, and read only from what it shows.

import assert from "node:assert/strict";
import type { TestContext } from "node:test";
import type { Browser, Locator, Page } from "playwright-core";
import { button, newPage, until, watchProblems } from "./browser.js";

export const SCREEN = { width: 1000, height: 640 };

export const GEAR = ["Sword", "Shield", "Lantern", "Rope"];

export type Place = [x: number, y: number, z: number];

export class Player {
  private constructor(
    readonly page: Page,
    /** Console errors, policy violations and requests to other hosts. Any that are left fail the test. */
    readonly problems: string[],
  ) {}

  static async open(
    t: TestContext,
    browser: Browser,
    origin: string,
    prepare?: (page: Page) => Promise<unknown>,
  ): Promise<Player> {
    const page = await newPage(browser, SCREEN);
    const problems = watchProblems(page, origin);
    t.after(async () => {
      await page.close();
      assert.deepEqual(problems, []);
    });
    await prepare?.(page);
    await page.goto(origin);
    return new Player(page, problems);
  }

  async submit(name: string, gameMaster = false): Promise<void> {
    await this.page.fill("#name", name);
    await this.page.setChecked("#game-master", gameMaster);
    await this.page.click("#enter");
  }

  /** For a name's first visit, which skips the character screen. */
  async enter(name: string, gameMaster = false): Promise<this> {
    await this.submit(name, gameMaster);
    await this.arrives();
    return this;
  }

  async arrives(zone = "Harbour"): Promise<void> {
    await this.shows("#zone", zone);
    await this.page.waitForSelector("#waiting", { state: "hidden" });
  }

  /** A row of the character screen. */
  character(name: string): Locator {
    return this.page.locator("#character-list li", { has: this.page.getByText(name, { exact: true }) });
  }

  async choose(name: string): Promise<void> {
    await button(this.character(name), "Enter").click();
  }

  async logOut(): Promise<void> {
    await this.page.click("#log-out");
    await this.page.waitForSelector("#characters");
  }

  async press(key: string): Promise<void> {
    await this.page.keyboard.press(key);
  }

  async say(line: string): Promise<void> {
    await this.press("Enter");
    await this.page.keyboard.insertText(line);
    await this.press("Enter");
  }

  /** Presses a button among the zones to port to. */
  async travel(label: string): Promise<void> {
    await this.press("p");
    await button(this.page.locator("#travel"), label).click();
  }

  /** Waits until the page shows this text there. */
  async shows(selector: string, text: string | RegExp): Promise<void> {
    await this.page.locator(selector).filter({ hasText: text }).first().waitFor();
  }

  /** Waits until the coordinates in an element pass a test, and returns them. */
  async place(selector: "#place" | "#target-place", test: (place: Place) => boolean = () => true): Promise<Place> {
    let place: Place = [NaN, NaN, NaN];
    await until(`${selector} to change`, async () => {
      const [x = NaN, y = NaN, z = NaN] = ((await this.page.textContent(selector)) ?? "").split(",").map(Number);
      place = [x, y, z];
      return !Number.isNaN(z) && test(place);
    });
    return place;
  }

  /** Waits until the bag holds exactly this. */
  async holds(items: string[], coins: number): Promise<void> {
    const bag = async (): Promise<string> =>
      `${(await this.page.locator("#items .item").allTextContents()).sort().join()} ${await this.page.textContent("#coins")}`;
    const wanted = `${items.toSorted().join()} ${coins}`;
    await until(`the bag to hold ${wanted}`, async () => (await bag()) === wanted);
  }

  /** Presses T until this player is drawn near by. Nobody else may be, or a second press would move on. */
  async target(name: string): Promise<void> {
    await until(`${name} to be the target`, async () => {
      await this.press("t");
      return (await this.page.isVisible("#target")) && (await this.page.textContent("#target-name")) === name;
    });
  }
}
