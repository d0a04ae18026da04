import type { Session } from "../api/generated";

/**
 * Returns a function that sorts sessions by the last call that each had when it was first seen. Two agents that work at
 * once would otherwise keep changing places under the pointer.
 */
export function steady() {
  const places = new Map<string, number>();
  return <T extends Pick<Session, "id" | "last_call">>(sessions: T[]): T[] => {
    for (const { id, last_call } of sessions) places.set(id, places.get(id) ?? last_call);
    const place = ({ id }: T) => places.get(id) ?? 0;
    return [...sessions].sort((one, other) => place(other) - place(one));
  };
}
