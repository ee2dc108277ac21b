// Requests to the server. Addresses are relative, so each carries the token in the page's own path.

export async function request(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("foldtrack does not answer: is it still running?");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(typeof detail === "string" ? detail : `The server answered with status ${response.status}.`);
}

export const send = (path, body = {}) =>
  request(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

export const post = async (path, body) => (await send(path, body)).json();
