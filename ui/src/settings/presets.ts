import type { Preset } from "../api/generated";

export const PRESETS: { value: Preset; label: string; text: string }[] = [
  { value: "balanced", label: "Balanced", text: "Everyday work runs, within limits. Risky calls ask you first." },
  { value: "strict", label: "Strict", text: "Only reading runs freely. The rest asks, or is refused." },
  { value: "observe", label: "Observe", text: "Stops nothing. Records what Balanced would have done." },
];
