/** Ten times the work may cost ten times as much, and a fifth more for sorting and noise. */
export const MAX_GROWTH = 12;
export const MAX_MEGABYTES = 250;
