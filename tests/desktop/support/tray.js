// Reads and clicks the tray's menu over the test's own session bus, as a desktop's panel would.

import { until } from "./wait.js";

const MENU = "/org/ayatana/NotificationItem/tray_icon_tray_app_toolbooth/Menu";

export async function findTray(desktop) {
  const send = (name, path, ...call) =>
    desktop.run("dbus-send", "--session", "--print-reply", "--reply-timeout=2000", `--dest=${name}`, path, ...call);
  const layout = (name) =>
    send(name, MENU, "com.canonical.dbusmenu.GetLayout", "int32:0", "int32:-1", "array:string:label");
  const owner = await until("the tray", async () => {
    const names = await send("org.freedesktop.DBus", "/", "org.freedesktop.DBus.ListNames");
    return Promise.any(names.match(/(?<="):[\d.]+/g).map((name) => layout(name).then(() => name)));
  });
  const item = (label) =>
    until(`“${label}” in the tray`, async () => {
      const entries = (await layout(owner)).split("struct {");
      return entries.find((entry) => entry.includes(`"${label}`))?.match(/int32 (\d+)/)[1];
    });
  return {
    shows: item,
    async click(label) {
      const event = [`int32:${await item(label)}`, "string:clicked", "variant:int32:0", "uint32:0"];
      await send(owner, MENU, "com.canonical.dbusmenu.Event", ...event);
    },
  };
}
