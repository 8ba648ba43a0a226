class Fragment {
  constructor(readonly markup: string) {}
}

export type { Fragment };

function encode(value: string | Fragment): string {
  if (value instanceof Fragment) {
    return value.markup;
  }
  return value.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function html(parts: TemplateStringsArray, ...values: (string | Fragment)[]): Fragment {
  return new Fragment(parts.reduce((markup, part, index) => markup + encode(values[index - 1]) + part));
}
