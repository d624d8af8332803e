// What the tables show of a row. The service's gradebook says which rows count.

export const naturally = new Intl.Collator(undefined, { numeric: true }).compare;

/** A row's score or, under `classic`, its normalized DTW distance. Null if it has none. */
export const markOf = (row) => (row.profile === "classic" ? (row.dtw?.normalized ?? null) : row.score);

export const needsAttention = (row) => row.status === "failed" || row.sentence_match === false;
