"""Services whose pages small businesses give as their website. Each host covers its subdomains.

`name.*` is that brand under .com or any country: yelp.com, yelp.de, yelp.co.uk. A name that a business might
well have for itself is listed with its real endings only.
"""

_NETWORKS = """facebook.* fb.com fb.me fb.watch m.me messenger.com instagram.* instagr.am ig.me threads.net threads.com
twitter.com x.com tiktok.com douyin.com youtube.com youtu.be vimeo.com twitch.tv linkedin.com xing.com pinterest.*
pin.it snapchat.com reddit.com bsky.app nextdoor.* meetup.com flickr.com behance.net soundcloud.com patreon.com vk.com
vk.ru vk.link ok.ru weibo.com xiaohongshu.com xhslink.com ameblo.jp note.com blog.naver.com cafe.naver.com band.us"""
_MESSENGERS = """wa.me wa.link whatsapp.com t.me telegram.me line.me lin.ee pf.kakao.com open.kakao.com zalo.me
weixin.qq.com viber.com discord.gg discord.com"""
_LINK_PAGES = """linktr.ee linktree.com tr.ee linkin.bio beacons.ai beacons.page bio.link bio.site bio.fm biolink.info
biolinky.co lnk.bio taplink.cc taplink.ws taplink.at taplink.ru tap.bio campsite.bio campsite.to solo.to msha.ke hoo.be
linkr.bio linkbio.co instabio.cc linkfly.to linkpop.com allmylinks.com heylink.me lit.link litt.ly potofu.me flow.page
flowcode.com about.me direct.me many.link mylink.page znap.link komi.io stan.store snipfeed.co bento.me lynk.id
linklist.bio hopp.bio link.me linkme.bio portaly.cc popl.co dot.cards linqapp.com blinq.me hihello.me"""
SOCIAL = f"{_NETWORKS} {_MESSENGERS} {_LINK_PAGES}"

_MAPS = """google.* g.page g.co goo.gl share.google forms.gle app.google business.site negocio.site maps.apple.com
bing.com waze.com mapquest.com foursquare.com yandex.* 2gis.* map.naver.com place.naver.com booking.naver.com
smartstore.naver.com naver.me map.kakao.com"""
_LISTINGS = """yelp.* yelp.to tripadvisor.* trustpilot.com yellowpages.* whitepages.* superpages.com yp.com yp.ca
manta.com bbb.org chamberofcommerce.com merchantcircle.com alignable.com hub.biz hubbiz.net edan.io hotfrog.* cylex.*
cylex-uk.co.uk infobel.* kompass.com europages.* brownbook.net cybo.com yell.com thomsonlocal.com freeindex.co.uk
scoot.co.uk 192.com goldenpages.ie pagesjaunes.* petitfute.* 118712.fr mappy.com gelbeseiten.de dasoertliche.de
dastelefonbuch.de 11880.com golocal.de meinestadt.de stadtbranchenbuch.com branchenbuchdeutschland.de herold.at
firmenabc.at local.ch search.ch goudengids.* pagesdor.be detelefoongids.nl paginegialle.it paginebianche.it
paginasamarillas.* paginasamarelas.* pai.pt seccionamarilla.com.mx guiamais.com.br apontador.com.br panoramafirm.pl
pkt.pl firmy.cz eniro.* hitta.se gulesider.no krak.dk degulesider.dk fonecta.fi xo.gr vrisko.gr truelocal.com.au
localsearch.com.au yellow.co.nz justdial.com sulekha.com indiamart.com tradeindia.com magicpin.in ekiten.jp
itp.ne.jp dianping.com meituan.com cylex-branchenbuch.de misterwhat.* tuugo.* opendi.* yably.* 411.ca canpages.ca
citysearch.com showmelocal.com ezlocal.com nicelocal.* zlatestranky.* navitime.co.jp loco.yahoo.co.jp"""
_DINING_GUIDES = """restaurantguru.* zomato.com zmenu.com allmenus.com menupix.com menupages.com singleplatform.com
sirved.com menulist.menu menu-world.com wheree.com res-menu.com happycow.net untappd.com guide.michelin.com
squaremeal.co.uk designmynight.com whatpub.com camra.org.uk useyourlocal.com speisekartenweb.de speisekarte.de
speisekarte.menu menuweb.menu sluurpy.* gastroranking.* carta.menu lacarte.menu eet.nu agfg.com.au hotpepper.jp
tabelog.com gnavi.co.jp retty.me hitosara.com ikyu.com openrice.com wongnai.com foody.vn restaurantji.com
placejoys.com goto-where.com usarestaurants.info"""
_TABLES = """opentable.* thefork.* lafourchette.com eltenedor.es quandoo.* resy.com sevenrooms.com exploretock.com
resdiary.com dishcult.com bookatable.* tablecheck.com toreta.in tableagent.com tablein.com resos.com zenchef.com
covermanager.com formitable.com guestonline.io resmio.com reservation.dish.co easytablebooking.com dinnerbooking.com
nowbookit.com obee.com.au chope.co eatigo.com inline.app catchtable.co.kr eazydiner.com dineout.co.in
web.dojo.app tablebooker.com eatapp.co umai.io ebica.jp"""
_ORDERS = """deliveroo.* just-eat.* justeat.* ubereats.com doordash.com order.online order.store grubhub.com
seamless.com postmates.com trycaviar.com ezcater.com slicelife.com chownow.com beyondmenu.com menufy.com toasttab.com
clover.com cloveronline.com spoton.com skipthedishes.com lieferando.* thuisbezorgd.nl takeaway.com pyszne.pl wolt.com
glovoapp.com foodora.* foodpanda.* food.bolt.eu foodhub.* flipdish.* foodbooking.com gloriafood.com menulog.*
mryum.com meandu.app bopple.app hungrypanda.co talabat.com yemeksepeti.com swiggy.com dotpe.in grab.com gofood.co.id
gofood.link demae-can.com ifood.com.br anota.ai goomer.app menudino.com ola.click rappi.* pedidosya.*
storekit.com goodeats.io hungrrr.co.uk orderyoyo.com menubly.com oddle.me smood.ch e-food.gr"""
_APPOINTMENTS = """treatwell.* mytreatwell.* fresha.com booksy.* booksy.net booksy.info vagaro.com acuityscheduling.com
as.me squarespacescheduling.com nearcut.com squareup.com square.link calendly.com cal.com setmore.com simplybook.*
youcanbook.me appointy.com picktime.com 10to8.com supersaas.* bookeo.com reservio.* timify.com schedulicity.com
styleseat.com glossgenius.com getsquire.com thecut.co booker.com mindbodyonline.com mindbody.io classpass.com
wellnessliving.com momence.com glofox.com goteamup.com bookwhen.com gymcatch.com classforkids.io gettimely.com
phorest.com phorest.me ovatu.com book.app saloniq.co.uk slick.co getslick.com zenoti.com blvd.co joinblvd.com
mangomint.com meevo.com mysalononline.com salonrunner.com genbook.com resurva.com schedulista.com kitomba.com
bookings.zoho.com zohobookings.* outlook.office365.com outlook.office.com planity.com kiute.fr salonkee.* shore.com
studiobookr.com etermin.net terminland.de salonized.com uala.it bokadirekt.se timma.fi timma.no planway.com versum.com
moment.pl yclients.com alteg.io dikidi.net dikidi.ru trinks.com appbarber.com.br agendapro.com airrsv.net reserva.be
coubic.com minimodel.jp epark.jp moego.pet rover.com sumupbookings.com salonlofts.com
barberly.app tidycal.com trafft.com bookedin.com appointfix.com goldie.app heygoldie.com pocketsuite.io
massagebook.com noterro.com fullslate.com punchpass.com bsport.io eversports.* playtomic.* easyweek.* reservo.cl"""
_HEALTH = """doctolib.* zocdoc.com healthgrades.com vitals.com webmd.com psychologytoday.com janeapp.* cliniko.com
clientsecure.me doctify.com topdoctors.* whatclinic.com counselling-directory.org.uk www.nhs.uk jameda.de doctoralia.*
miodottore.it znanylekarz.pl onedoc.ch hotdoc.com.au healthengine.com.au halaxy.com practo.com"""
_TRADES = """checkatrade.com mybuilder.com ratedpeople.com trustatrader.com myjobquote.co.uk trustedtraders.which.co.uk
bark.com angi.com angieslist.com homeadvisor.com thumbtack.com porch.com buildzoom.com taskrabbit.* houzz.*
homestars.com housecallpro.com getjobber.com my-hammer.* myhammer.* werkspot.nl travaux.com instapro.it habitissimo.*
prontopro.* starofservice.* hipages.com.au oneflare.com.au serviceseeking.com.au airtasker.com builderscrack.co.nz
nocowboys.co.nz getninjas.com.br avvo.com justia.com theknot.com weddingwire.* hitched.co.uk mariages.net bodas.net"""
_STAYS_AND_OUTINGS = """booking.com airbnb.* abnb.me expedia.* hotels.com vrbo.com agoda.com trip.com trivago.*
hostelworld.com hrs.de hrs.com fewo-direkt.de abritel.fr gites-de-france.com pitchup.com hipcamp.com bedandbreakfast.eu
direct-book.com book-directonline.com cloudbeds.com freetobook.com jalan.net oyorooms.com makemytrip.com traveloka.com
viator.com getyourguide.* fareharbor.com rezdy.com eventbrite.* groupon.*"""
_MARKETS = """etsy.com etsy.me ebay.* amazon.* depop.com vinted.* folksy.com notonthehighstreet.com gumtree.*
craigslist.org kijiji.ca kleinanzeigen.de leboncoin.fr marktplaats.nl subito.it olx.* allegro.pl avito.ru autotrader.*
autoscout24.* mobile.de rakuten.co.jp shopee.* lazada.* tokopedia.com mercadolibre.* mercadolivre.com.br"""
DIRECTORIES = " ".join(
    (_MAPS, _LISTINGS, _DINING_GUIDES, _TABLES, _ORDERS, _APPOINTMENTS, _HEALTH, _TRADES, _STAYS_AND_OUTINGS, _MARKETS)
)

# A site made with a builder is the business's own. Only those below a host above need listing.
BUILDERS = "sites.google.com"
