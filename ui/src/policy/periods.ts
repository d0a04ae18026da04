// How far back to look in the history.

export const PERIODS = [
  { value: "1", label: "The last 24 hours" },
  { value: "7", label: "The last 7 days" },
  { value: "30", label: "The last 30 days" },
  { value: "", label: "All of the history" },
];

export const since = (days: string) => (days ? Date.now() - Number(days) * 86_400_000 : undefined);
