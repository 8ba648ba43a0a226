export interface View {
  tag: string;
  props: Record<string, unknown>;
  children: unknown[];
}

export function h(tag: string, props: View["props"] | null, ...children: unknown[]): View {
  return { tag, props: props ?? {}, children };
}

export declare namespace h.JSX {
  type Element = View;
  type IntrinsicElements = Record<string, View["props"]>;
}
