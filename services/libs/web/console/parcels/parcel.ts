// What the parcel commands say of a parcel.

export interface Parcel {
  /** Text if a number would round it. */
  id: number | string;
  state: "new" | "waiting" | "set aside";
  /** Both are a name, id:N, key:KEY or "the world". */
  from: string;
  to: string;
  sent: string;
  bytes: number;
  /** Whether it is on its way back to its sender. */
  returned: boolean;
  failures: number;
  reason: string | null;
}
