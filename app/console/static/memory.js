// What the console remembers between pages. It lasts until the tab is closed.

export const recall = (key) => JSON.parse(sessionStorage.getItem(key));
export const remember = (key, value) => sessionStorage.setItem(key, JSON.stringify(value));
export const forget = (key) => sessionStorage.removeItem(key);
export const forgetEverything = () => sessionStorage.clear();
