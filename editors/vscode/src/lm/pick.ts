export interface Named {
  vendor: string;
  id: string;
  family: string;
}

export function qualifiedName({ vendor, id }: Named): string {
  return `${vendor}/${id}`;
}

/** A model that the user named is required. The conversation's own is only preferred. */
export function pickModel<Model extends Named>(
  models: Model[],
  wanted: string | undefined,
  isRequired: boolean,
): Model {
  // Agents write claude-sonnet-4-5 where VS Code has claude-sonnet-4.5.
  const normal = (name: string): string => name.toLowerCase().replaceAll(".", "-");
  const by = (name: (model: Model) => string): Model | undefined =>
    models.find((model) => normal(name(model)) === normal(wanted ?? ""));
  const model =
    by(qualifiedName) ?? by(({ id }) => id) ?? by(({ family }) => family) ?? (isRequired ? undefined : models[0]);
  if (model) return model;
  throw new Error(
    models.length === 0
      ? "VS Code has no language model. Sign in to one, or choose another provider."
      : `VS Code has no model ${wanted ?? ""}. Run “Compaction: Choose Summary Model”.`,
  );
}
