/** The position of each field of `Frame` in schemas/frame.fbs. */
export const FRAME_SLOT = {
  tick: 0,
  moves: 1,
  acks: 2,
  shows: 3,
  showValues: 4,
  hides: 5,
  changes: 6,
  notices: 7,
  warps: 8,
  fresh: 9,
  partial: 10,
  welcome: 11,
  pong: 12,
  redirect: 13,
  peers: 14,
  goodbye: 15,
} as const;

/** The sizes of its structs. */
export const MOVE_BYTES = 14;
export const WARP_BYTES = 28;
export const SHOW_BYTES = 40;
export const ACK_BYTES = 56;
