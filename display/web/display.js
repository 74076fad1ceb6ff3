// The page of `display`.

const scene = pageData();
document.title = scene.title;
document.body.append(html('h1', {}, scene.title), new EventView(scene).element);
