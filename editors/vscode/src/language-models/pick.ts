export interface ModelIdentity {
  vendor: string;
  id: string;
  family: string;
}

export function qualifiedName({ vendor, id }: ModelIdentity): string {
  return `${vendor}/${id}`;
}

/**
 * Finds the model named `wanted`. If there is none, that is an error where the user named it (`isRequired`).
 * Otherwise the name is only the conversation's own model, and the first available model is used instead.
 */
export function pickModel<Model extends ModelIdentity>(
  models: Model[],
  wanted: string | undefined,
  isRequired: boolean,
): Model {
  // Agents write claude-sonnet-4-5 where VS Code has claude-sonnet-4.5.
  const normalise = (name: string): string => name.toLowerCase().replaceAll(".", "-");
  const findBy = (name: (model: Model) => string): Model | undefined =>
    models.find((model) => normalise(name(model)) === normalise(wanted ?? ""));
  const model =
    findBy(qualifiedName) ??
    findBy(({ id }) => id) ??
    findBy(({ family }) => family) ??
    (isRequired ? undefined : models[0]);
  if (model) return model;
  throw new Error(
    models.length === 0
      ? "VS Code has no language model. Sign in to one, or choose another provider."
      : `VS Code has no model ${wanted ?? ""}. Run “Compaction: Choose Summary Model”.`,
  );
}
