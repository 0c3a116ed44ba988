export function element<T extends HTMLElement = HTMLElement>(selector: string, within: ParentNode = document): T {
  return within.querySelector(selector) as T;
}

export function copyOf(template: string): HTMLElement {
  return element("li", element<HTMLTemplateElement>(template).content).cloneNode(true) as HTMLElement;
}

export function showState(card: HTMLElement, state: string): void {
  const label = element(".state", card);
  label.textContent = label.dataset.state = state;
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** Resolves to the value of the button that closed it. */
export function showDialog(selector: string): Promise<string> {
  const dialog = element<HTMLDialogElement>(selector);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }));
}

export async function confirmed(question: string, verb: string): Promise<boolean> {
  element("#question").textContent = question;
  element("#agree").textContent = verb;
  return (await showDialog("#confirm")) === "yes";
}

/** Runs what the operator asked for, and shows the text that it returns or the reason that it failed. */
export async function act(action: () => Promise<string | undefined>): Promise<void> {
  const notice = element("#notice");
  try {
    notice.textContent = (await action()) ?? "";
    notice.className = "";
  } catch (error) {
    notice.textContent = (error as Error).message;
    notice.className = "failed";
  }
}
