/** The types of the generated tables that say which fields each input and reply has. */

export interface Field {
  /** The shape of the value, of a list's items or, with `isMap`, of a map's values. */
  of?: string;
  isMap?: true;
  /** The value is a record of the `kind` that stands beside it. */
  isOfKind?: true;
  /** What a reply means by leaving the field out. */
  otherwise?: unknown;
}

/** By the names on the wire. */
export type Shape = Record<string, Field>;

/** `gives` is null for a file. */
export interface RouteShapes {
  takes: string;
  gives: string | null;
}
