// Import this before uPlot, which hands `navigator.language` to `Intl` as it loads. Under LANG=C, WebKit gives "C"
// there, and the error would leave the whole window blank.

try {
  Intl.getCanonicalLocales(navigator.language);
} catch {
  Object.defineProperty(navigator, "language", { value: "en" });
}
